"""What surrounds every screen: the top bar, the footer, the palette and the table of actions."""
