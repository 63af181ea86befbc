"""The neural tangent kernel of an infinitely wide GCN (Sabanayagam, Esser and Ghoshdastidar, 2023), in float64."""
