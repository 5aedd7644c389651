% The truth patterns that a face of k variables can show. This file derives the tables behind
% the lower bound; it is not part of the problem, and a search never loads it.
%
% A face is all statements (X,Y | S+U) with X, Y and U among k variables, for one set S outside
% them. Conditioning on S and marginalising the rest leaves a reduced graph on k nodes, whose
% edges are open walks. Tail-tail edges pass colliders in S, and a node with a tail-tail loop is
% an ancestor of S. Sets are bit masks.
%
% Input:  the constants below.
% Output: separated(W,X,Y,U), in the world W.
%         above(W,Z,Z,U): Z is an ancestor of S+U.
%         open(0,Z,Z,U): Z has a parent outside S+U.
%         parent(0,X,Y,0): X --> Y is an edge of the whole graph.
% Run:    clingo faces.lp -c k=4 --project -n 0 -q        (257 patterns)

#const k = 3.
#const class = cyclic.  % or sigma, acyclic, dag
#const lifted = 0.      % 1 shows above/4
#const coupled = 0.     % 1 adds world 1, in which node 0 is intervened on as well
#const sorted = 0.      % 1 leaves out most patterns that are mere renamings of others

node(0..k-1).
set(0..2**k-1).
in(X,U) :- node(X), set(U), U & 2**X != 0.
out(X,U) :- node(X), set(U), not in(X,U).

% edge(W,X,A,B,Y): an edge with the mark A at X and B at Y.
{ edge(0,X,tail,head,Y) } :- node(X), node(Y), X != Y.
{ edge(0,X,head,head,Y) } :- node(X), node(Y), X < Y.
{ edge(0,X,tail,tail,Y) } :- node(X), node(Y), X <= Y.
edge(W,Y,B,A,X) :- edge(W,X,A,B,Y).
loop(X) :- edge(0,X,tail,tail,X).
:- edge(0,X,tail,tail,_), not loop(X).

% --- Connection and ancestry ---

% arrives(W,X,U,Z,M): a walk from X that is open given U arrives at Z with the mark M.
arrives(W,X,U,X,tail) :- W = 0..coupled, out(X,U), X < k-1.
% X ... Z --* Y
arrives(W,X,U,Y,M) :- arrives(W,X,U,Z,_), out(Z,U), edge(W,Z,tail,M,Y).
% X ... *-- Z <-* Y
arrives(W,X,U,Y,M) :- arrives(W,X,U,Z,tail), out(Z,U), edge(W,Z,head,M,Y).
% X ... *-> Z <-* Y, with Z in U
arrives(W,X,U,Y,M) :- arrives(W,X,U,Z,head), in(Z,U), edge(W,Z,head,M,Y).
separated(W,X,Y,U) :- W = 0..coupled, out(X,U), out(Y,U), X < Y, not arrives(W,X,U,Y,_).

arrow(W,X,Y) :- W = 0..coupled, edge(0,X,tail,head,Y), (W,Y) != (1,0).
above(W,Z,Z,U) :- W = 0..coupled, lifted = 1, out(Z,U), loop(Z).
above(W,Z,Z,U) :- lifted = 1, out(Z,U), arrow(W,Z,Y), in(Y,U).
above(W,Z,Z,U) :- out(Z,U), arrow(W,Z,Y), above(W,Y,Y,U).

% --- Classes ---

% Within one world, the ancestors of S can be given an undirected graph and no arrowheads. Every
% other arrow is then a directed path, so the class carries over to the reduced graph.
#edge (X,Y) : arrow(0,X,Y), class = acyclic, coupled = 0.
path(X,Y) :- arrow(0,X,Y), class = sigma, coupled = 0.
path(X,Z) :- path(X,Y), path(Y,Z).
:- arrow(0,X,Y), path(Y,X), not edge(0,X,head,head,Y).

% In a DAG, an arrowhead is a true edge's, unless its node has a marginalised parent.
{ hidden(Y) } :- node(Y), class = dag.
{ parent(0,X,Y,0) } :- arrow(0,X,Y), class = dag.
:- class = dag, arrow(0,X,Y), not parent(0,X,Y,0), not hidden(Y).
:- class = dag, edge(0,X,head,head,_), not hidden(X).
#edge (X,Y) : parent(0,X,Y,0).
#edge (X,Y) : arrow(0,X,Y), not loop(X), class = dag.
open(0,Z,Z,U) :- out(Z,U), hidden(Z).
open(0,Z,Z,U) :- out(Z,U), parent(0,X,Z,0), out(X,U).

% --- The intervention ---

% It removes the edges with an arrowhead at node 0.
spared(X,A,B,Y) :- coupled = 1, edge(0,X,A,B,Y), (X,A) != (0,head), (Y,B) != (0,head).
% Under sigma-separation it also opens the cycles through node 0, and any walk along one may go.
fragile(X,Y) :- class = sigma, node(X), node(Y), X != Y, X*Y = 0.
fragile(X,Y) :- class = sigma, node(X), node(Y), X != Y, above(0,0,0,2**X ? 2**Y).
edge(1,X,A,B,Y) :- spared(X,A,B,Y), not fragile(X,Y).
{ edge(1,X,A,B,Y) } :- spared(X,A,B,Y), fragile(X,Y).

% --- Renamings ---

apart(X,Y) :- sorted = 1, separated(0,X,Y,_).
apart(Y,X) :- apart(X,Y).
:- node(X), node(X+1), X >= coupled, #sum { 1,Y : apart(X,Y); -1,Y : apart(X+1,Y) } < 0.

#show separated/4.
#show above/4.
#show open/4.
#show parent/4.
