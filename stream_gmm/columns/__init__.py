"""Arrays, text columns, the key index and compilation: what everything else stands on."""
