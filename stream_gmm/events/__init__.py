"""Events as columns, and what their fields mean: paths, currencies and the roles of types."""
