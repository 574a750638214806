"""The sparse archive: MDCT codes in packets that each stand alone."""
