// Built-ins that Clang's tables lack. Every build parses this, so keep it short.
