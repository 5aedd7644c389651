"""The implicit hitting-set strategy (Hyttinen, Saikko and Järvisalo, IJCAI 2017)."""
