"""From images to grids of features. A descriptor is one file that meets `contract.py`, and a line in `registry.py`."""
