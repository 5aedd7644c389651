% Sets of statements that no graph satisfies together: the seven core patterns of Hyttinen, Saikko
% and Järvisalo, "A Core-Guided Approach to Learning Optimal Causal Graphs" (IJCAI 2017).
% They rule out no graph and only shorten proofs. Each holds with any set S added to all of its
% conditions. Below, _||_ is independent and ~ is dependent. Whether plus comes first or last in a
% rule only changes how fast it is grounded.
%
% In:   statements.lp
%       plus(S,Z,T)   the set T is the set S with Z added
% Run:  clingo encodings/{graph,intervention,connection,statements,objective,patterns}.lp \
%              examples/statements.lp
%
% A pattern that you add is enforced whether or not it is sound. Test it first:
%       causal-asp check-patterns encodings/patterns.lp

#defined plus/3.

% 1.  X _||_ Z;  X _||_ Y;  X ~ Z | Y
:- plus(S,Y,SY),
   indep(X,Z,S,J), indep(X,Y,S,J), dep(X,Z,SY,J).

% 2.  X ~ Z;  Y ~ Z;  X _||_ Y;  X _||_ Y | Z
:- plus(S,Z,SZ),
   dep(X,Z,S,J), dep(Y,Z,S,J), indep(X,Y,S,J), indep(X,Y,SZ,J).

% 3.  X ~ Z | Y;  Y ~ Z | X;  X _||_ Y;  X _||_ Y | Z
:- plus(S,X,SX), plus(S,Y,SY), plus(S,Z,SZ),
   dep(X,Z,SY,J), dep(Y,Z,SX,J), indep(X,Y,S,J), indep(X,Y,SZ,J).

% 4.  Y ~ Z;  X ~ Z;  Z _||_ W | X,Y;  X _||_ Y | Z;  X _||_ Y | W
:- dep(Y,Z,S,J), dep(X,Z,S,J), indep(Z,W,SXY,J), indep(X,Y,SZ,J), indep(X,Y,SW,J),
   plus(S,Z,SZ), plus(S,W,SW), plus(S,X,SX), plus(SX,Y,SXY).

% 5.  Y ~ Z;  X ~ Z;  Z _||_ W | Y;  X _||_ Y | Z;  X _||_ Y | W
:- dep(Y,Z,S,J), dep(X,Z,S,J), indep(Z,W,SY,J), indep(X,Y,SZ,J), indep(X,Y,SW,J),
   plus(S,Y,SY), plus(S,Z,SZ), plus(S,W,SW).

% 6.  X ~ Y | Z;  Y ~ Z | X,W;  W ~ Y | Z;  W _||_ X | Y,Z;  X _||_ Z | W
:- plus(S,Z,SZ), plus(S,W,SW), plus(SW,X,SXW), plus(SZ,Y,SYZ),
   dep(X,Y,SZ,J), dep(Y,Z,SXW,J), dep(W,Y,SZ,J), indep(W,X,SYZ,J), indep(X,Z,SW,J).

% 7.  X ~ Y | Z;  Y ~ Z | X,W;  W ~ Y;  W _||_ X | Y;  X _||_ Z | W
:- plus(S,Y,SY), plus(S,Z,SZ), plus(S,W,SW), plus(SW,X,SXW),
   dep(X,Y,SZ,J), dep(Y,Z,SXW,J), dep(W,Y,S,J), indep(W,X,SY,J), indep(X,Z,SW,J).
