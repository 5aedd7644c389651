% A core pattern of one's own, the contraction axiom:  X _||_ Y | Z;  X _||_ Z;  X ~ Y
% Check it with:  causal-asp check-patterns examples/pattern.lp
:- plus(S,Z,SZ), indep(X,Y,SZ,J), indep(X,Z,S,J), dep(X,Y,S,J).
