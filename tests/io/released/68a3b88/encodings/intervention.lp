% The graph as an experiment leaves it. A set is a tuple of names: (), ("A",), ("A","B").
%
% In:   graph.lp
%       experiment(J)       the variables in the set J are intervened on
%       member(X,J)         X is in the set J
%       separation(sigma)   use sigma-separation in place of d-separation
% Out:  arrow(X,Y,J)        X --> Y
%       arc(X,Y,J)          X <-> Y
%       reaches(X,Y,J)      X --> ... --> Y
% Run:  clingo encodings/{graph,intervention}.lp examples/statements.lp
%
% Every rule names experiment(J), so that experiments can be grounded one at a time.

#defined member/2.
#defined separation/1.

experiment(()).

% An intervention cuts every edge with an arrowhead at its target.
arrow(X,Y,J) :- experiment(J), edge(X,Y), not member(Y,J).
arc(X,Y,J) :- experiment(J), confounder(X,Y), not member(X,J), not member(Y,J).

reaches(X,Y,J) :- experiment(J), J = (), ancestor(X,Y).
reaches(X,Y,J) :- experiment(J), J != (), arrow(X,Y,J).
reaches(X,Z,J) :- experiment(J), J != (), reaches(X,Y,J), arrow(Y,Z,J).

% Sigma-separation is d-separation once each edge on a cycle also counts as a bidirected one.
arc(X,Y,J) :- experiment(J), separation(sigma), arrow(X,Y,J), reaches(Y,X,J).
arc(Y,X,J) :- experiment(J), separation(sigma), arrow(X,Y,J), reaches(Y,X,J).
