% X and Y are connected given S when a walk joins them on which every collider is in S and no
% other node is. Nodes and edges may repeat.
%
% In:   intervention.lp
%       query(X,Y,S,J)       ask about X and Y given the set S, in the experiment J
% Out:  connected(X,Y,S,J)   for each query (both orders)
% Run:  clingo encodings/{graph,intervention,connection}.lp examples/statements.lp
%
% Every rule names query or source, so that queries can be grounded a few at a time.

#defined query/4.

experiment(J) :- query(_,_,_,J).
source(X,S,J) :- query(X,_,S,J).

% passes(Z,M,X,S,J): a walk from X can go on from Z by an edge whose mark at Z is M.
passes(X,tail,X,S,J) :- source(X,S,J).
passes(X,head,X,S,J) :- source(X,S,J).

% X ... Y --> Z
points_at(Z,X,S,J) :- source(X,S,J), passes(Y,tail,X,S,J), arrow(Y,Z,J), Z != X.
% X ... Y <-> Z
points_at(Z,X,S,J) :- source(X,S,J), passes(Y,head,X,S,J), arc(Y,Z,J), Z != X.

% X ... --> Z <-- ...   a collider, which must be in S
passes(Z,head,X,S,J) :- source(X,S,J), points_at(Z,X,S,J), member(Z,S).
% X ... --> Z --> ...
passes(Z,tail,X,S,J) :- source(X,S,J), points_at(Z,X,S,J), not member(Z,S).
% X ... Y <-- Z <-- ...
passes(Z,head,X,S,J) :- source(X,S,J), passes(Y,head,X,S,J), arrow(Z,Y,J), not member(Z,S).
% X ... Y <-- Z --> ...
passes(Z,tail,X,S,J) :- source(X,S,J), passes(Z,head,X,S,J), not member(Z,S).

% Y is not in S, so every walk that gets to Y could go on by a tail.
connected(X,Y,S,J) :- query(X,Y,S,J), passes(Y,tail,X,S,J).
connected(Y,X,S,J) :- query(X,Y,S,J), passes(Y,tail,X,S,J).
