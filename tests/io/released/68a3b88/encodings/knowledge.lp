% Background knowledge. It comes in premises, which the solver can switch off one by one to find
% those that contradict each other.
%
% In:   graph.lp, features.lp
%       premise(P)           P is in force
%       required(P,K,X,Y)    P says that X and Y have the feature K,
%       forbidden(P,K,X,Y)   or lack it; K is ancestor, edge, confounder or linked (with pair(X,Y))
%       max_degree(P,N)      P says that no variable shares edges with more than N others
% Run:  clingo encodings/{graph,intervention,features,knowledge}.lp examples/statements.lp

#defined premise/1.
#defined required/4.
#defined forbidden/4.
#defined max_degree/2.

:- premise(P), required(P,ancestor,X,Y), not ancestor(X,Y).
:- premise(P), required(P,edge,X,Y), not edge(X,Y).
:- premise(P), required(P,confounder,X,Y), not confounder(X,Y).
:- premise(P), required(P,linked,X,Y), not linked(X,Y).

:- premise(P), forbidden(P,ancestor,X,Y), ancestor(X,Y).
:- premise(P), forbidden(P,edge,X,Y), edge(X,Y).
:- premise(P), forbidden(P,confounder,X,Y), confounder(X,Y).
:- premise(P), forbidden(P,linked,X,Y), linked(X,Y).

:- premise(P), max_degree(P,N), variable(X),
   #count { Y : edge(X,Y); Y : edge(Y,X); Y : confounder(X,Y) } > N.
