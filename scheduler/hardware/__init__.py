"""Hardware as people describe it: a catalogue, the fields of a site, and how two sites differ."""
