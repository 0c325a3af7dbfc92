"""From the upstream files to the dictionary's entries. Only `build_dictionary` imports this."""
