"""The settings file, the paths, and the board and pipeline that they describe."""
