"""The equivariant autoencoder behind the `wavelet` feature."""
