# Each job is taken for one pipeline, whatever its name. docs/runbook.md lists the alerts from here.
groups:
  - name: topicwire
    rules:
      # 1 for each replica that is working, by role. A standby's lag and model are no cause for alarm.
      - record: topicwire:working
        expr: topicwire_role and on (job, instance) topicwire_phase{phase="working"} == 1

      # Losses are often counted in a replica's first seconds, before any scrape, where increase() cannot see them.
      - record: topicwire:started_lately
        expr: topicwire_role and on (job, instance) time() - process_start_time_seconds < 3600

      - alert: TopicwireAbsent
        expr: |
          (group by (job) (last_over_time(topicwire_role[1d])) unless group by (job) (topicwire_role))
          or on () absent(topicwire_role)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of the pipeline answers.
          runbook: Read the last line of a replica's log, which names the cause and the remedy. If it is running, check the scrape.

      - alert: TopicwireNotLabelling
        expr: group by (job) (topicwire_role) unless group by (job) (topicwire:working{role!="learn"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Replicas are up, but none is labelling.
          runbook: Ask `/readyz` and the log what they wait for. It is usually Kafka, the store, or the other role.

      - alert: TopicwireKafkaUnreachable
        expr: topicwire_brokers_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Kafka does not answer a replica.
          runbook: Check the brokers and the network with `topicwire check`. The replica resumes by itself.

      - alert: TopicwireStalled
        expr: topicwire_stalled_seconds{stage!="recover"} > 120
        labels: { severity: critical }
        annotations:
          summary: One stage has held the loop for over two minutes.
          runbook: The log has every thread's stack. If one message is the cause, `topicwire skip` it and restart the replica.

      - alert: TopicwireNearlyAllDeadLettered
        expr: |
          sum by (job) (increase(topicwire_dead_letters_total[10m])) >= 5
          and sum by (job) (increase(topicwire_dead_letters_total[10m]))
            > 9 * sum by (job) (
              increase(topicwire_articles_total[10m])
              unless on (job, instance) last_over_time(topicwire_role{role="learn"}[10m])
            )
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Over 90% of the last ten minutes' messages became dead letters.
          runbook: The feed's shape has changed, or a field option is wrong. See `topicwire check`, fix it, and `topicwire redrive`.

      - alert: TopicwireInputLost
        expr: |
          increase(topicwire_lost_offsets_total[1h]) > 0
          or (topicwire_lost_offsets_total > 0 and on (job, instance) topicwire:started_lately)
        labels: { severity: critical }
        annotations:
          summary: Input expired before it was read, within the last hour.
          runbook: Those articles have no output. Send them again, and raise the input's retention.

      # The fourth root is 1.2 of 2 topics, 3.2 of 100 and 4.5 of 400.
      - alert: TopicwireModelCollapsed
        expr: |
          topicwire_effective_topics < topicwire_live_topics ^ 0.25
          and topicwire_model_articles > clamp_min(20 * topicwire_live_topics, 1000)
          and on (job, instance) topicwire:working
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: A handful of topics hold nearly all the words.
          runbook: Look at `topicwire topics` for a flood of boilerplate. Stop it, and `topicwire rollback` if a snapshot is old enough.

      - alert: TopicwireReplicaDown
        expr: |
          (up{job=~".*topicwire.*"} == 0 or (up == 0 and on (job, instance) last_over_time(topicwire_role[1d])))
          and on (job) topicwire_role
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One replica does not answer, while others do.
          runbook: Read its log and start it again. Until then there may be no standby.

      - alert: TopicwireRestarting
        expr: changes(process_start_time_seconds[30m]) >= 3 and on (job, instance) last_over_time(topicwire_role[30m])
        labels: { severity: warning }
        annotations:
          summary: A replica has restarted three times in half an hour.
          runbook: Read the end of its last log. A log that just stops usually means the memory limit.

      - alert: TopicwireNotLearning
        expr: |
          group by (job) (topicwire:working{role="label"}) unless group by (job) (topicwire:working{role="learn"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workers are labelling, but no learner is working.
          runbook: Start a replica with `--role learn`, or read its log. No story or topic begins until then.

      - alert: TopicwireFallingBehind
        expr: |
          sum by (job, instance) (topicwire_lag_messages) > 10000
          and sum by (job, instance) (topicwire_lag_messages) >= sum by (job, instance) (topicwire_lag_messages offset 10m)
          and on (job, instance) topicwire:working{role!="learn"}
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The backlog is over 10,000 messages, and is not shrinking.
          runbook: See which stage takes the time. Give the replica more CPU, or scale out.

      - alert: TopicwireTransactionsFailing
        expr: sum by (job, instance) (increase(topicwire_transaction_retries_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Transactions keep failing.
          runbook: The metric's `error` label gives the cause. Check the ACLs, and the brokers' in-sync replicas.

      - alert: TopicwireRecoveringOften
        expr: increase(topicwire_recoveries_total[30m]) > 5
        labels: { severity: warning }
        annotations:
          summary: A replica has dropped its model more than five times in half an hour.
          runbook: The log says why each time. Look for slow brokers, or pauses longer than `--failover-seconds`.

      - alert: TopicwireRegistryFailing
        expr: increase(topicwire_registry_failures_total[3m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Requests to the Schema Registry keep failing.
          runbook: Check the registry and its credentials. The stream waits, and nothing is dead-lettered. If only one message's schema fails, `topicwire skip` it.

      - alert: TopicwireStoreFailing
        expr: increase(topicwire_store_failures_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Requests to the snapshot store keep failing.
          runbook: Check the store's health, space and credentials. Do not restart the replicas, which label on without it.

      - alert: TopicwireSnapshotOverdue
        expr: topicwire_unsaved_seconds > 1800
        labels: { severity: warning }
        annotations:
          summary: Learning has gone unsaved for half an hour.
          runbook: Mend the store before the input's retention runs out. With a longer `--snapshot-seconds`, raise this limit.

      - alert: TopicwireDeadLetters
        expr: |
          sum by (job) (increase(topicwire_dead_letters_total[1h])) >= 5
          and 99 * sum by (job) (increase(topicwire_dead_letters_total[1h]))
            > sum by (job) (
              increase(topicwire_articles_total[1h])
              unless on (job, instance) last_over_time(topicwire_role{role="learn"}[1h])
            )
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 1% of the last hour's messages became dead letters.
          runbook: Read their `topicwire.detail` headers, fix the cause, and `topicwire redrive`.

      # The model's shares move over a half-life, so this comes long before a collapse shows in them.
      - alert: TopicwireOneTopicFloods
        expr: |
          max by (job) (sum by (job, topic) (increase(topicwire_topic_articles_total[15m])))
            > clamp_min(0.8 * sum by (job) (increase(topicwire_topic_articles_total[15m])), 100)
          and on (job) topicwire_live_topics >= 10
        labels: { severity: warning }
        annotations:
          summary: One topic took over 80% of the last 15 minutes' articles.
          runbook: See it on the dashboard. If it is boilerplate and not news, stop it at its source or with `--filter`.

      - alert: TopicwireMostlyWithoutTopic
        expr: |
          sum by (job) (increase(topicwire_articles_without_topic_total[1h]))
            > clamp_min(0.5 * sum by (job) (
              increase(topicwire_articles_total[1h]) - increase(topicwire_repeats_total[1h])
            ), 100)
          and on (job) topicwire_model_articles > 5000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over half of the last hour's articles got no topic.
          runbook: Read some of them. Look for junk, another language, or a scraper that has lost the text, and stop it at its source or with `--filter`.

      - alert: TopicwireStoriesNotForming
        expr: |
          increase(topicwire_stories_begun_total[1h]) > clamp_min(0.98 * increase(topicwire_articles_total[1h]), 1000)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Nearly every article of the last hour began a story of its own.
          runbook: They crowd the live stories out. See with `topicwire check` whether the text is read from the right field, and look for a flood of junk.

      # Real news has one or two births in 100 articles at most, once a model has found most of its topics.
      - alert: TopicwireBurstOfBirths
        expr: |
          increase(topicwire_topic_births_total[1h]) > clamp_min(0.1 * topicwire_live_topics, 20)
          and increase(topicwire_topic_births_total[1h]) > 0.02 * increase(topicwire_articles_total[1h])
          and topicwire_model_articles offset 1h > 10000
        labels: { severity: warning }
        annotations:
          summary: Topics are being born far faster than news brings them.
          runbook: Read the newest in `topicwire topics`. If they are junk, stop it, and `topicwire rollback` to get back those that retired. A new desk or language in the feed does this too.

      - alert: TopicwireInputReset
        expr: |
          increase(topicwire_input_resets_total[1h]) > 0
          or (topicwire_input_resets_total > 0 and on (job, instance) topicwire:started_lately)
        labels: { severity: warning }
        annotations:
          summary: The input topic was recreated or truncated, within the last hour.
          runbook: Find out why. Whatever it held unread is gone, and must be sent again.

      - alert: TopicwireLearningLost
        expr: |
          increase(topicwire_unlearned_articles_total{cause="recovery"}[1h]) > 0
          or (topicwire_unlearned_articles_total{cause="recovery"} > 0 and on (job, instance) topicwire:started_lately)
        labels: { severity: warning }
        annotations:
          summary: A recovery left labelled articles out of the model, within the last hour.
          runbook: Output is unaffected, and after a rollback this is expected. Otherwise raise the input's retention or compaction lag.

      - alert: TopicwireLearnerOutrun
        expr: increase(topicwire_unlearned_articles_total{cause="sampling"}[30m]) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: For an hour, the learner has been learning from a sample.
          runbook: Every article is still labelled. Give the learner a faster core, or accept the sample.

      - alert: TopicwireSnapshotDamaged
        expr: |
          increase(topicwire_damaged_snapshots_total[1h]) > 0
          or (topicwire_damaged_snapshots_total > 0 and on (job, instance) topicwire:started_lately)
        labels: { severity: warning }
        annotations:
          summary: A replica passed over a damaged snapshot, within the last hour.
          runbook: It used an older one. List them with `topicwire snapshots`, and check the store's disks and whatever else writes there.
