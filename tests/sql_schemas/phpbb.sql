-- phpBB 3.3: the tables and columns that Peerwell reads, and some that it must never read.

CREATE TABLE phpbb_acl_groups (
  group_id int unsigned NOT NULL DEFAULT 0,
  forum_id int unsigned NOT NULL DEFAULT 0,
  auth_option_id int unsigned NOT NULL DEFAULT 0,
  auth_role_id int unsigned NOT NULL DEFAULT 0,
  auth_setting tinyint NOT NULL DEFAULT 0,
  KEY group_id (group_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_acl_options (
  auth_option_id int unsigned NOT NULL AUTO_INCREMENT,
  auth_option varchar(50) NOT NULL DEFAULT '',
  is_global tinyint NOT NULL DEFAULT 0,
  is_local tinyint NOT NULL DEFAULT 0,
  founder_only tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (auth_option_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_acl_roles_data (
  role_id int unsigned NOT NULL DEFAULT 0,
  auth_option_id int unsigned NOT NULL DEFAULT 0,
  auth_setting tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (role_id, auth_option_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_acl_users (
  user_id int unsigned NOT NULL DEFAULT 0,
  forum_id int unsigned NOT NULL DEFAULT 0,
  auth_option_id int unsigned NOT NULL DEFAULT 0,
  auth_role_id int unsigned NOT NULL DEFAULT 0,
  auth_setting tinyint NOT NULL DEFAULT 0,
  KEY user_id (user_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_banlist (
  ban_id int unsigned NOT NULL AUTO_INCREMENT,
  ban_userid int unsigned NOT NULL DEFAULT 0,
  ban_ip varchar(255) NOT NULL DEFAULT '',
  ban_email varchar(255) NOT NULL DEFAULT '',
  ban_start int unsigned NOT NULL DEFAULT 0,
  ban_end int unsigned NOT NULL DEFAULT 0,
  ban_exclude tinyint NOT NULL DEFAULT 0,
  ban_reason varchar(255) NOT NULL DEFAULT '',
  PRIMARY KEY (ban_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_config (
  config_name varchar(255) NOT NULL DEFAULT '',
  config_value varchar(255) NOT NULL DEFAULT '',
  is_dynamic tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (config_name)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_forums (
  forum_id int unsigned NOT NULL AUTO_INCREMENT,
  parent_id int unsigned NOT NULL DEFAULT 0,
  left_id int unsigned NOT NULL DEFAULT 0,
  right_id int unsigned NOT NULL DEFAULT 0,
  forum_name varchar(255) NOT NULL DEFAULT '',
  forum_desc varchar(255) NOT NULL DEFAULT '',
  forum_link varchar(255) NOT NULL DEFAULT '',
  forum_password varchar(255) NOT NULL DEFAULT '',
  forum_type tinyint NOT NULL DEFAULT 1,
  forum_status tinyint NOT NULL DEFAULT 0,
  forum_last_post_subject varchar(255) NOT NULL DEFAULT '',
  PRIMARY KEY (forum_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_groups (
  group_id int unsigned NOT NULL AUTO_INCREMENT,
  group_type tinyint NOT NULL DEFAULT 1,
  group_skip_auth tinyint NOT NULL DEFAULT 0,
  group_name varchar(255) NOT NULL DEFAULT '',
  PRIMARY KEY (group_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_posts (
  post_id int unsigned NOT NULL AUTO_INCREMENT,
  topic_id int unsigned NOT NULL DEFAULT 0,
  forum_id int unsigned NOT NULL DEFAULT 0,
  poster_id int unsigned NOT NULL DEFAULT 0,
  icon_id int unsigned NOT NULL DEFAULT 0,
  poster_ip varchar(255) NOT NULL DEFAULT '',
  post_time int unsigned NOT NULL DEFAULT 0,
  post_reported tinyint NOT NULL DEFAULT 0,
  enable_bbcode tinyint NOT NULL DEFAULT 1,
  post_username varchar(255) NOT NULL DEFAULT '',
  post_subject varchar(255) NOT NULL DEFAULT '',
  post_text mediumtext NOT NULL,
  post_checksum varchar(32) NOT NULL DEFAULT '',
  bbcode_bitfield varchar(255) NOT NULL DEFAULT '',
  bbcode_uid varchar(8) NOT NULL DEFAULT '',
  post_edit_time int unsigned NOT NULL DEFAULT 0,
  post_edit_reason varchar(255) NOT NULL DEFAULT '',
  post_edit_user int unsigned NOT NULL DEFAULT 0,
  post_edit_count int unsigned NOT NULL DEFAULT 0,
  post_visibility tinyint NOT NULL DEFAULT 0,
  post_delete_time int unsigned NOT NULL DEFAULT 0,
  post_delete_reason varchar(255) NOT NULL DEFAULT '',
  PRIMARY KEY (post_id),
  KEY forum_id (forum_id),
  KEY topic_id (topic_id),
  KEY tid_post_time (topic_id, post_time),
  KEY post_visibility (post_visibility)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_privmsgs (
  msg_id int unsigned NOT NULL AUTO_INCREMENT,
  author_id int unsigned NOT NULL DEFAULT 0,
  author_ip varchar(255) NOT NULL DEFAULT '',
  message_time int unsigned NOT NULL DEFAULT 0,
  message_subject varchar(255) NOT NULL DEFAULT '',
  message_text mediumtext NOT NULL,
  PRIMARY KEY (msg_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_privmsgs_to (
  msg_id int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  author_id int unsigned NOT NULL DEFAULT 0,
  KEY msg_id (msg_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_topics (
  topic_id int unsigned NOT NULL AUTO_INCREMENT,
  forum_id int unsigned NOT NULL DEFAULT 0,
  topic_title varchar(255) NOT NULL DEFAULT '',
  topic_poster int unsigned NOT NULL DEFAULT 0,
  topic_time int unsigned NOT NULL DEFAULT 0,
  topic_views int unsigned NOT NULL DEFAULT 0,
  topic_status tinyint NOT NULL DEFAULT 0,
  topic_type tinyint NOT NULL DEFAULT 0,
  topic_first_post_id int unsigned NOT NULL DEFAULT 0,
  topic_first_poster_name varchar(255) NOT NULL DEFAULT '',
  topic_last_post_id int unsigned NOT NULL DEFAULT 0,
  topic_last_post_time int unsigned NOT NULL DEFAULT 0,
  topic_moved_id int unsigned NOT NULL DEFAULT 0,
  topic_visibility tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (topic_id),
  KEY forum_id (forum_id),
  KEY topic_visibility (topic_visibility)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_users (
  user_id int unsigned NOT NULL AUTO_INCREMENT,
  user_type tinyint NOT NULL DEFAULT 0,
  group_id int unsigned NOT NULL DEFAULT 2,
  user_ip varchar(255) NOT NULL DEFAULT '',
  user_regdate int unsigned NOT NULL DEFAULT 0,
  username varchar(255) NOT NULL DEFAULT '',
  username_clean varchar(255) NOT NULL DEFAULT '',
  user_password varchar(255) NOT NULL DEFAULT '',
  user_email varchar(255) NOT NULL DEFAULT '',
  user_lastvisit int unsigned NOT NULL DEFAULT 0,
  user_inactive_reason tinyint NOT NULL DEFAULT 0,
  user_posts int unsigned NOT NULL DEFAULT 0,
  user_allow_pm tinyint NOT NULL DEFAULT 1,
  user_allow_viewonline tinyint NOT NULL DEFAULT 1,
  PRIMARY KEY (user_id)
) COLLATE=utf8_bin;

CREATE TABLE phpbb_zebra (
  user_id int unsigned NOT NULL DEFAULT 0,
  zebra_id int unsigned NOT NULL DEFAULT 0,
  friend tinyint NOT NULL DEFAULT 0,
  foe tinyint NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, zebra_id)
) COLLATE=utf8_bin;

INSERT INTO phpbb_config (config_name, config_value) VALUES
  ('version', '3.3.11'), ('sitename', 'Living well'), ('board_startdate', '1690000000'),
  ('server_protocol', 'https://'), ('server_name', 'forum.example.org'), ('server_port', '443'),
  ('script_path', '/'), ('smtp_password', 'zqprivatesmtp');

INSERT INTO phpbb_groups (group_id, group_type, group_name) VALUES
  (1, 3, 'GUESTS'), (2, 3, 'REGISTERED'), (3, 3, 'REGISTERED_COPPA'), (4, 3, 'GLOBAL_MODERATORS'),
  (5, 3, 'ADMINISTRATORS'), (6, 3, 'BOTS'), (7, 3, 'NEWLY_REGISTERED');

INSERT INTO phpbb_acl_options (auth_option_id, auth_option, is_local) VALUES
  (1, 'f_', 1), (14, 'f_list', 1), (18, 'f_post', 1), (20, 'f_read', 1);

-- Standard access, no access, read only
INSERT INTO phpbb_acl_roles_data VALUES
  (15, 1, 1), (15, 14, 1), (15, 18, 1), (15, 20, 1), (16, 1, 0), (17, 1, 1), (17, 14, 1), (17, 20, 1);

INSERT INTO phpbb_users (user_id, user_type, group_id, username, username_clean) VALUES
  (1, 2, 1, 'Anonymous', 'anonymous');
