"""The networks and the ensemble, as served."""
