"""One invented article, as many kinds of feed would send it."""

import base64
import json

TITLE = "Ferry crews end their walkout"
FIRST, SECOND = "Sailings resumed at dawn after the harbour board raised night pay.", "Freight should clear by Friday."
TEXT = f"{FIRST} {SECOND}"
HTML = f"<p>{FIRST.replace('resumed', '<em>re</em>sumed')}</p><p>{SECOND}</p><script>count('<p>view</p>')</script>"
URL = "https://wire.example/ferries"
BRIEF = "Boats are back."
PLAIN = {"id": "f-1", "title": TITLE, "text": TEXT}
ROW = {"before": None, "after": PLAIN, "op": "c", "source": {"name": "cms", "table": "stories"}}
EVENT = {"specversion": "1.0", "id": "event-9", "type": "wire.story.published", "subject": "stories/1"}

# Each is read as TITLE and TEXT, under the id f-1.
SHAPES = {
    "snake case": {"article_id": "f-1", "web_title": TITLE, "body_text": TEXT},
    "camel case": {"articleId": "f-1", "headline": TITLE, "bodyText": TEXT},
    "capitals and spaces": {"GUID": " f-1 ", "HEADLINE": TITLE, "Article Body": TEXT},
    "paragraphs": PLAIN | {"text": [FIRST, None, "", SECOND]},
    "paragraphs of HTML": {"id": "f-1", "title": TITLE, "paragraphs": [f"<p>{FIRST}</p>", f"<p>{SECOND}</p>"]},
    "blocks": {
        "_id": "f-1",
        "headlines": {"basic": TITLE},
        "content_elements": [{"type": "text", "content": FIRST}, {"type": "image", "url": URL}, {"content": SECOND}],
    },
    "blocks in an object": PLAIN | {"text": {"blocks": [{"data": {"text": FIRST}}, {"data": {"text": SECOND}}]}},
    "Guardian's blocks": {"id": "f-1", "webTitle": TITLE, "blocks": {"body": [{"bodyHtml": HTML}]}},
    "cut off": {"id": "f-1", "title": TITLE, "description": BRIEF, "content": f"{TEXT}… [+812 chars]"},
    "cut off with dots": {"id": "f-1", "title": TITLE, "content": f"{TEXT}... [812 chars]"},
    "behind a paywall": {"id": "f-1", "title": TITLE, "description": TEXT, "content": "ONLY AVAILABLE IN PAID PLANS"},
    "blank body": {"id": "f-1", "title": TITLE, "body": " \n", "content": "<p></p>", "summary": TEXT},
    "several summaries": {"id": "f-1", "title": TITLE, "description": BRIEF, "abstract": TEXT},
    "WordPress": {
        "id": "f-1",
        "guid": {"rendered": URL},
        "type": "post",
        "title": {"rendered": TITLE},
        "content": {"rendered": HTML, "protected": False},
        "excerpt": {"rendered": BRIEF},
        "meta": [],
    },
    "New York Times": {
        "_id": "f-1",
        "web_url": URL,
        "headline": {"kicker": "Ports", "main": TITLE, "print_headline": "Back"},
        "snippet": BRIEF,
        "lead_paragraph": TEXT,
        "source": "The Wire",
    },
    "Guardian": {"id": "f-1", "webTitle": TITLE, "fields": {"trailText": BRIEF, "body": HTML, "shortUrl": URL}},
    "Guardian, in its answer": {"response": {"content": {"id": "f-1", "webTitle": TITLE, "fields": {"body": HTML}}}},
    "schema.org": {"@type": "NewsArticle", "@id": "f-1", "name": TITLE, "articleBody": TEXT, "description": BRIEF},
    "schema.org graph": {
        "@graph": [
            {"@type": "WebSite", "@id": URL, "name": "The Wire", "description": BRIEF},
            {"@type": ["NewsArticle"], "mainEntityOfPage": {"@id": "f-1"}, "headline": TITLE, "articleBody": TEXT},
        ]
    },
    "ninjs 1": {"uri": "f-1", "headline": TITLE, "body_xhtml": HTML, "subject": [{"name": "ports"}]},
    "ninjs 2": {
        "uri": "f-1",
        "pubstatus": "usable",
        "headlines": [{"role": "short", "value": "Ferries"}, {"role": "nrol:main", "value": TITLE}],
        "bodies": [{"contenttype": "text/html", "value": HTML}, {"contenttype": "text/plain", "value": TEXT}],
    },
    "feedparser": {"id": "f-1", "title": TITLE, "summary": BRIEF, "content": [{"type": "text/html", "value": HTML}]},
    "RSS": {"item": {"guid": {"@isPermaLink": "false", "#text": "f-1"}, "title": TITLE, "content:encoded": HTML}},
    "RSS, escaped": PLAIN | {"title": f"<![CDATA[{TITLE}]]>", "text": HTML.replace("<", "&lt;").replace(">", "&gt;")},
    "Elasticsearch": {"_index": "news", "_id": "f-1", "_source": {"url": URL, "title": TITLE, "body": TEXT}},
    "Elasticsearch, with a made-up id": {"_id": "kQ3x", "_source": PLAIN},
    "Elasticsearch, with fields beside it": {"_id": "kQ3x", "title": TITLE, "text": TEXT, "_source": {"id": "f-1"}},
    "JSON:API": {"data": {"type": "story", "id": "f-1", "attributes": {"title": TITLE, "body": {"value": HTML}}}},
    "Contentful": {"sys": {"id": "f-1"}, "fields": {"title": {"en-GB": TITLE}, "body": {"en-GB": TEXT}}},
    "MongoDB": {"_id": {"_data": "8F"}, "operationType": "insert", "fullDocument": {"_id": {"$oid": "f-1"}} | PLAIN},
    "Avro's JSON": {"wire.Story": {"id": {"string": "f-1"}, "title": {"string": TITLE}, "text": {"string": TEXT}}},
    "flattened": {"id": "f-1", "source.id": "wire", "title.rendered": TITLE, "fields.bodyText": TEXT},
    "body under content": {"id": "f-1", "title": TITLE, "content": {"id": "part-1", "html": HTML}},
    "article under content": {"id": "slot-4", "content": PLAIN},
    "unknown envelope": {"sent": 5, "dispatch": PLAIN, "relatedStory": PLAIN | {"id": "f-0"}},
    "Kafka Connect": {"schema": {"type": "struct"}, "payload": PLAIN},
    "Kafka Connect, as a string": {"schema": {"type": "string"}, "payload": json.dumps(PLAIN)},
    "Debezium": ROW,
    "Debezium with its schema": {"schema": {}, "payload": ROW | {"op": "u", "before": PLAIN | {"text": BRIEF}}},
    "Debezium for MongoDB": ROW | {"after": json.dumps({"_id": {"$oid": "f-1"}, "title": TITLE, "text": TEXT})},
    "Debezium, flattened": PLAIN | {"__deleted": "false", "__op": "u"},
    "CloudEvents": EVENT | {"data": {"url": "f-1", "title": TITLE, "text": TEXT}},
    "CloudEvents in base64": EVENT | {"data_base64": base64.b64encode(json.dumps(PLAIN).encode()).decode()},
    "Debezium in CloudEvents": EVENT | {"data": {"schema": {}, "payload": ROW}},
    "SNS": {"Type": "Notification", "MessageId": "m-1", "Subject": "New story", "Message": json.dumps(PLAIN)},
}

# Each takes f-1 down.
DELETIONS = {
    "Debezium": ROW | {"before": PLAIN, "after": None, "op": "d"},
    "Debezium with only the key": {"schema": {}, "payload": {"before": {"id": "f-1"}, "after": None, "op": "d"}},
    "Debezium, flattened": PLAIN | {"__deleted": "true"},
    "Debezium, flattened with its op": {"id": "f-1", "text": None, "__op": "d"},
    "Debezium in CloudEvents": EVENT | {"data": {"before": PLAIN, "after": None}},
    "CloudEvents": EVENT | {"type": "wire.story.deleted", "data": {"id": "f-1"}},
    "Maxwell": {"table": "stories", "type": "delete", "data": PLAIN},
    "MongoDB": {"_id": {"_data": "8F"}, "operationType": "delete", "documentKey": {"_id": {"$oid": "f-1"}}},
    "ninjs": {"uri": "f-1", "pubstatus": "canceled", "headline": TITLE},
    "a flag": {"id": "f-1", "deleted": True},
}
