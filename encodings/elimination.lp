% The same problem without recursion, for export to MaxSAT solvers. Each rule here replaces the
% rules for the same predicate in the other files, and no search of our own reads it.
%
% The export ties each choice of connected to clauses that eliminate one variable at a time. They
% are written by causal_asp/solver/grounding/elimination.py.
%
% In:   graph.lp, intervention.lp, features.lp
%       query(X,Y,S,J)      as in connection.lp
%       rank(X,K)           X is the K-th variable, from 1
% Out:  connected, ancestor, reaches, induces
% Run:  echo 'rank("smoking",1; "tar",2; "cancer",3).' |
%       clingo encodings/{graph,intervention,features,elimination}.lp examples/statements.lp -

#defined query/4.
#defined rank/2.

{ connected(X,Y,S,J) } :- query(X,Y,S,J).
connected(Y,X,S,J) :- query(X,Y,S,J), connected(X,Y,S,J).

% path(X,Y,K,J): X --> ... --> Y by way of the first K variables only
path(X,Y,0,J) :- arrow(X,Y,J).
path(X,Y,K,J) :- rank(_,K), path(X,Y,K-1,J).
path(X,Y,K,J) :- rank(Z,K), path(X,Z,K-1,J), path(Z,Y,K-1,J), Z != X, Z != Y.
reaches(X,Y,J) :- rank(_,K), not rank(_,K+1), path(X,Y,K,J).
ancestor(X,Y) :- reaches(X,Y,()).

% chain(Z,K,X,Y): an inducing path from X gets to Z in K edges
chain(Z,1,X,Y) :- upstream(Z,X,Y), edge(X,Z).
chain(Z,1,X,Y) :- upstream(Z,X,Y), arc(X,Z,()).
chain(Z,K,X,Y) :- rank(_,K+2), upstream(Z,X,Y), chain(W,K-1,X,Y), arc(W,Z,()).
induces(Z,X,Y) :- chain(Z,_,X,Y).
