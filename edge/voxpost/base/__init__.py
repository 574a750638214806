"""What every layer uses: errors, array types, timing, files, and facts about the machine."""
