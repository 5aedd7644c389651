"""Human-readable output of a result: terminal text, pictures and the HTML report."""
