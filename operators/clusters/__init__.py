"""Groups of articles, kept as weighted words and a label. Stories and topics are both made of these."""
