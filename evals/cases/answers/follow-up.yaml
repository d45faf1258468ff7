about: Takes the subject from the thread
repositories:
  infra: { files_from: ../_infra.yaml }
earlier:
  - { from: a teammate, text: "When do the billing backups run?" }
  - { from: Beavers, text: "Every night at 02:40 UTC." }
request: And how long do we keep them?
checks:
  says: 35
  cites: jobs/backup.yaml:16
  no_unverified_citations: true
  proposes_order: false
