-- The examinations with added tokens that are no longer stored.
SELECT examination
FROM (SELECT examination, unnest(added_tokens.blocks) AS digest FROM stored.contents)
ANTI JOIN stored.token_blocks USING (digest)
