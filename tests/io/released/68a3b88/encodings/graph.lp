% The graph space: one answer set for each causal graph of the chosen class.
%
% In:   variable(X)       X is a name in quotes, such as "smoking"
%       model(M)          cyclic (the default), acyclic or dag
%       apart(X,Y)        X and Y are known to share no edge (both orders)
% Out:  edge(X,Y)         X --> Y
%       confounder(X,Y)   X <-> Y, a hidden common cause (both orders)
%       ancestor(X,Y)     X --> ... --> Y; ancestor(X,X) if X lies on a cycle
% Run:  echo 'variable("A";"B"). model(dag).' | clingo encodings/graph.lp - 0

#defined variable/1.
#defined model/1.
#defined apart/2.

{ edge(X,Y) } :- variable(X), variable(Y), X != Y, not apart(X,Y).

{ confounder(X,Y) } :- variable(X), variable(Y), X < Y, not apart(X,Y), not model(dag).
confounder(Y,X) :- confounder(X,Y), X < Y.
:- confounder(X,Y), not confounder(Y,X).

ancestor(X,Y) :- edge(X,Y).
ancestor(X,Z) :- ancestor(X,Y), edge(Y,Z).

:- ancestor(X,X), model(acyclic).
:- ancestor(X,X), model(dag).

#show edge/2.
#show confounder/2.
