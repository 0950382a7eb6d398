"""Training on a Dask cluster. Nothing here imports Dask until it is given a client."""
