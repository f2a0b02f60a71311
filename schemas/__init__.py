"""Records and events: what consumers depend on."""
