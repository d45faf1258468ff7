# A Python service that the storefront calls. Cases cite these files by line, so add to the end of one.
README.md: |
  # Billing

  Makes invoices and collects them. Test with `pytest`.
pyproject.toml: |
  [project]
  name = "billing"
  version = "2.4.0"
  requires-python = ">=3.12"
  dependencies = ["flask", "psycopg"]
billing/api.py: |
  from flask import Flask, request

  from billing.invoices import create_invoice

  app = Flask(__name__)


  @app.post("/invoices")
  def post_invoice():
      body = request.get_json(force=True)
      if body["total_cents"] <= 0:
          return {"error": "total must be positive"}, 422
      return create_invoice(body["customer_id"], body["total_cents"]), 201
billing/invoices.py: |
  from datetime import date, timedelta

  from billing import store

  PAYMENT_TERM = timedelta(days=21)


  def create_invoice(customer_id, total_cents):
      due = date.today() + PAYMENT_TERM
      return store.insert("invoices", customer_id=customer_id, total_cents=total_cents, due=due)
billing/collect.py: |
  import time

  from billing import gateway

  MAX_ATTEMPTS = 7


  def charge(invoice):
      for attempt in range(MAX_ATTEMPTS):
          try:
              return gateway.charge(invoice["id"], invoice["total_cents"])
          except gateway.Unavailable:
              time.sleep(min(2**attempt, 40))
      raise RuntimeError(f"gave up on invoice {invoice['id']}")
billing/gateway.py: |
  import json
  import os
  from urllib.error import URLError
  from urllib.request import urlopen


  class Unavailable(Exception):
      pass


  def charge(invoice_id, cents):
      body = json.dumps({"reference": invoice_id, "amount": cents}).encode()
      try:
          return json.load(urlopen(os.environ["GATEWAY_URL"], body, timeout=10))
      except URLError as error:
          raise Unavailable from error
billing/store.py: |
  import os

  import psycopg
  from psycopg.rows import dict_row


  def insert(table, **row):
      columns, marks = ", ".join(row), ", ".join(["%s"] * len(row))
      with psycopg.connect(os.environ["DATABASE_URL"], row_factory=dict_row) as db:
          query = f"insert into {table} ({columns}) values ({marks}) returning *"
          return db.execute(query, list(row.values())).fetchone()
legacy/collect.py: |
  # Unused since 2.0. Kept for the audit.
  MAX_ATTEMPTS = 3
