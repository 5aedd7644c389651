"""The posterior distribution over causal graphs, by MCMC on structural equation models."""
