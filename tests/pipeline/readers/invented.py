"""Invented records in NLM's XML."""


def article(
    pmid=1, title="A binds B.", *, version=1, date="<Year>2020</Year>", body="", citation="", data=""
):
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article><Journal>'
        f"<JournalIssue><PubDate>{date}</PubDate></JournalIssue><Title>Invented Letters</Title></Journal>"
        f"<ArticleTitle>{title}</ArticleTitle>{body}</Article>{citation}</MedlineCitation>"
        f"<PubmedData>{data}</PubmedData></PubmedArticle>\n"
    )


def article_set(*parts, doctype=""):
    return f'<?xml version="1.0"?>\n{doctype}<PubmedArticleSet>\n{"".join(parts)}</PubmedArticleSet>\n'


def abstract(text, tag="Abstract", attributes=""):
    return f"<{tag} {attributes}><AbstractText>{text}</AbstractText></{tag}>"


def ids(**values):
    items = "".join(f'<ArticleId IdType="{kind}">{value}</ArticleId>' for kind, value in values.items())
    return f"<ArticleIdList>{items}</ArticleIdList>"


def history(**days):
    template = '<PubMedPubDate PubStatus="{}"><Year>{}</Year><Month>{}</Month><Day>{}</Day></PubMedPubDate>'
    return f"<History>{''.join(template.format(status, *day) for status, day in days.items())}</History>"
