"""Playing episodes on Dask workers.

A worker runs the ordinary loop and the environments. The models stay with the coordinator, and so
do their keys, their limits and the run file.
"""
