"""Skills, chains of skills, and the code symbols and reference packs that they work on."""
