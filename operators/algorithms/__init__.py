"""The ten ways to fit LDA, behind one interface."""
