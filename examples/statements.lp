% A small problem as the facts that the encodings read. No graph satisfies all of its statements;
% the best ones cost 800. `causal-asp export` writes such facts for any statement file.

variable("smoking"; "tar"; "cancer").

member("smoking", ("smoking",)).  plus((), "smoking", ("smoking",)).
member("tar", ("tar",)).          plus((), "tar", ("tar",)).
member("cancer", ("cancer",)).    plus((), "cancer", ("cancer",)).

dependent("smoking", "tar", (), (), hard).
dependent("tar", "cancer", (), (), 9000).
independent("smoking", "cancer", (), (), 800).
independent("smoking", "cancer", ("tar",), (), 2100).
independent("smoking", "tar", (), ("tar",), 1500).

pair("smoking", "cancer").

premise(1).
forbidden(1, ancestor, "cancer", "smoking").
