% The four features of a pair. Three are in graph.lp: edge, confounder and ancestor. The fourth:
% X and Y are linked when no set separates them. That is so just when they share an edge or an
% inducing path, on which every inner node is a collider and an ancestor of X or Y.
%
% In:   intervention.lp
%       pair(X,Y)     ask whether X and Y are linked
% Out:  linked(X,Y)   for each pair (both orders)
% Run:  clingo encodings/{graph,intervention,features}.lp examples/statements.lp
%
% Every rule names pair(X,Y), so that pairs can be grounded one at a time.

#defined pair/2.

upstream(Z,X,Y) :- pair(X,Y), ancestor(Z,X), Z != X, Z != Y.
upstream(Z,X,Y) :- pair(X,Y), ancestor(Z,Y), Z != X, Z != Y.

% X --> Z   or   X <-> Z
induces(Z,X,Y) :- pair(X,Y), upstream(Z,X,Y), edge(X,Z).
induces(Z,X,Y) :- pair(X,Y), upstream(Z,X,Y), arc(X,Z,()).
% X ... --> W <-> Z
induces(Z,X,Y) :- pair(X,Y), upstream(Z,X,Y), induces(W,X,Y), arc(W,Z,()).

inseparable(X,Y) :- pair(X,Y), edge(X,Y).
inseparable(X,Y) :- pair(X,Y), edge(Y,X).
inseparable(X,Y) :- pair(X,Y), confounder(X,Y).
% X ... --> Z <-- Y   or   X ... --> Z <-> Y
inseparable(X,Y) :- pair(X,Y), induces(Z,X,Y), edge(Y,Z).
inseparable(X,Y) :- pair(X,Y), induces(Z,X,Y), arc(Y,Z,()).

linked(X,Y) :- pair(X,Y), inseparable(X,Y).
linked(Y,X) :- pair(X,Y), inseparable(X,Y).

#show ancestor/2.
#show linked/2.
