"""Lower bounds from a linear relaxation: projections, cuts, dual ascent and the integer bound."""
