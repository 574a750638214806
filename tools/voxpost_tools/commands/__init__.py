"""One module a command: `train_voice.py` is `voxpost-tools train voice`."""
