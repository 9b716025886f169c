#error "This TilingContext code is for another chip, and must be left out."
