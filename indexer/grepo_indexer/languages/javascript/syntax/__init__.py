"""From a script's tree to its definitions and what they use. TypeScript's trees are alike."""
