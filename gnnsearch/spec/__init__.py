"""From a sweep file to a validated sweep, its cells and their spaces."""
