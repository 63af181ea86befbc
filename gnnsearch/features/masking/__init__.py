"""The masked autoencoder of attributes, behind the `graphmae` feature."""
