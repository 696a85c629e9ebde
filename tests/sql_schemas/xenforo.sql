-- XenForo 2: the tables and columns that Peerwell reads, and some that it must never read.

CREATE TABLE xf_conversation_master (
  conversation_id int unsigned NOT NULL AUTO_INCREMENT,
  title varchar(255) NOT NULL DEFAULT '',
  user_id int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (conversation_id)
);

CREATE TABLE xf_conversation_message (
  message_id int unsigned NOT NULL AUTO_INCREMENT,
  conversation_id int unsigned NOT NULL DEFAULT 0,
  message_date int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  message mediumtext NOT NULL,
  PRIMARY KEY (message_id)
);

CREATE TABLE xf_conversation_recipient (
  conversation_id int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (conversation_id, user_id)
);

CREATE TABLE xf_forum (
  node_id int unsigned NOT NULL DEFAULT 0,
  discussion_count int unsigned NOT NULL DEFAULT 0,
  message_count int unsigned NOT NULL DEFAULT 0,
  allow_posting tinyint NOT NULL DEFAULT 1,
  forum_type_id varbinary(50) NOT NULL DEFAULT 'discussion',
  PRIMARY KEY (node_id)
);

CREATE TABLE xf_ip (
  ip_id int unsigned NOT NULL AUTO_INCREMENT,
  user_id int unsigned NOT NULL DEFAULT 0,
  ip varbinary(16) NOT NULL,
  PRIMARY KEY (ip_id)
);

CREATE TABLE xf_node (
  node_id int unsigned NOT NULL AUTO_INCREMENT,
  title varchar(255) NOT NULL DEFAULT '',
  description varchar(255) NOT NULL DEFAULT '',
  node_name varchar(50) DEFAULT NULL,
  node_type_id varbinary(25) NOT NULL DEFAULT 'Forum',
  parent_node_id int unsigned NOT NULL DEFAULT 0,
  display_order int unsigned NOT NULL DEFAULT 1,
  display_in_list tinyint NOT NULL DEFAULT 1,
  lft int unsigned NOT NULL DEFAULT 0,
  rgt int unsigned NOT NULL DEFAULT 0,
  depth int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (node_id)
);

CREATE TABLE xf_option (
  option_id varbinary(50) NOT NULL DEFAULT '',
  option_value mediumblob NOT NULL,
  PRIMARY KEY (option_id)
);

CREATE TABLE xf_permission_entry (
  permission_entry_id int unsigned NOT NULL AUTO_INCREMENT,
  user_group_id int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  permission_group_id varbinary(50) NOT NULL DEFAULT '',
  permission_id varbinary(50) NOT NULL DEFAULT '',
  permission_value enum('unset','allow','deny','use_int') NOT NULL,
  permission_value_int int NOT NULL DEFAULT 0,
  PRIMARY KEY (permission_entry_id)
);

CREATE TABLE xf_permission_entry_content (
  permission_entry_id int unsigned NOT NULL AUTO_INCREMENT,
  content_type varbinary(50) NOT NULL DEFAULT '',
  content_id int unsigned NOT NULL DEFAULT 0,
  user_group_id int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  permission_group_id varbinary(50) NOT NULL DEFAULT '',
  permission_id varbinary(50) NOT NULL DEFAULT '',
  permission_value enum('unset','reset','content_allow','deny','use_int') NOT NULL,
  permission_value_int int NOT NULL DEFAULT 0,
  PRIMARY KEY (permission_entry_id)
);

CREATE TABLE xf_post (
  post_id int unsigned NOT NULL AUTO_INCREMENT,
  thread_id int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  username varchar(255) NOT NULL DEFAULT '',
  post_date int unsigned NOT NULL DEFAULT 0,
  message mediumtext NOT NULL,
  ip_id int unsigned NOT NULL DEFAULT 0,
  message_state enum('visible','moderated','deleted') NOT NULL DEFAULT 'visible',
  attach_count int unsigned NOT NULL DEFAULT 0,
  position int unsigned NOT NULL DEFAULT 0,
  type_data mediumblob,
  reaction_score int NOT NULL DEFAULT 0,
  reactions blob,
  warning_id int unsigned NOT NULL DEFAULT 0,
  warning_message varchar(255) NOT NULL DEFAULT '',
  last_edit_date int unsigned NOT NULL DEFAULT 0,
  last_edit_user_id int unsigned NOT NULL DEFAULT 0,
  edit_count int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (post_id),
  KEY thread_id_post_date (thread_id, post_date),
  KEY post_date (post_date)
);

CREATE TABLE xf_thread (
  thread_id int unsigned NOT NULL AUTO_INCREMENT,
  node_id int unsigned NOT NULL DEFAULT 0,
  title varchar(255) NOT NULL DEFAULT '',
  reply_count int unsigned NOT NULL DEFAULT 0,
  view_count int unsigned NOT NULL DEFAULT 0,
  user_id int unsigned NOT NULL DEFAULT 0,
  username varchar(255) NOT NULL DEFAULT '',
  post_date int unsigned NOT NULL DEFAULT 0,
  sticky tinyint NOT NULL DEFAULT 0,
  discussion_state enum('visible','moderated','deleted') NOT NULL DEFAULT 'visible',
  discussion_open tinyint NOT NULL DEFAULT 1,
  discussion_type varbinary(50) NOT NULL DEFAULT 'discussion',
  type_data mediumblob,
  first_post_id int unsigned NOT NULL DEFAULT 0,
  last_post_date int unsigned NOT NULL DEFAULT 0,
  last_post_id int unsigned NOT NULL DEFAULT 0,
  prefix_id int unsigned NOT NULL DEFAULT 0,
  tags mediumblob,
  PRIMARY KEY (thread_id),
  KEY node_id_last_post_date (node_id, last_post_date)
);

CREATE TABLE xf_thread_question (
  thread_id int unsigned NOT NULL DEFAULT 0,
  solution_post_id int unsigned NOT NULL DEFAULT 0,
  solution_user_id int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (thread_id)
);

CREATE TABLE xf_user (
  user_id int unsigned NOT NULL AUTO_INCREMENT,
  username varchar(255) NOT NULL DEFAULT '',
  email varchar(255) NOT NULL DEFAULT '',
  visible tinyint NOT NULL DEFAULT 1,
  user_group_id int unsigned NOT NULL DEFAULT 2,
  secondary_group_ids varbinary(50) NOT NULL DEFAULT '',
  message_count int unsigned NOT NULL DEFAULT 0,
  register_date int unsigned NOT NULL DEFAULT 0,
  last_activity int unsigned NOT NULL DEFAULT 0,
  user_state enum('valid','email_confirm','email_confirm_edit','moderated','email_bounce','rejected','disabled') NOT NULL DEFAULT 'valid',
  is_moderator tinyint NOT NULL DEFAULT 0,
  is_admin tinyint NOT NULL DEFAULT 0,
  is_banned tinyint NOT NULL DEFAULT 0,
  is_staff tinyint NOT NULL DEFAULT 0,
  secret_key varbinary(50) NOT NULL DEFAULT '',
  PRIMARY KEY (user_id)
);

CREATE TABLE xf_user_authenticate (
  user_id int unsigned NOT NULL DEFAULT 0,
  scheme_class varchar(100) NOT NULL DEFAULT 'XF:Core12',
  data mediumblob NOT NULL,
  PRIMARY KEY (user_id)
);

CREATE TABLE xf_user_ignored (
  user_id int unsigned NOT NULL DEFAULT 0,
  ignored_user_id int unsigned NOT NULL DEFAULT 0,
  PRIMARY KEY (user_id, ignored_user_id)
);

CREATE TABLE xf_user_privacy (
  user_id int unsigned NOT NULL DEFAULT 0,
  allow_view_profile enum('everyone','members','followed','none') NOT NULL DEFAULT 'everyone',
  allow_send_personal_conversation enum('everyone','members','followed','none') NOT NULL DEFAULT 'members',
  PRIMARY KEY (user_id)
);

INSERT INTO xf_option VALUES
  ('boardTitle', 'Living well'), ('boardUrl', 'https://forum.example.org'),
  ('emailTransport', '{"smtpLoginPassword":"zqprivatesmtp"}');

INSERT INTO xf_permission_entry
  (user_group_id, permission_group_id, permission_id, permission_value) VALUES
  (1, 'general', 'view', 'allow'),
  (1, 'general', 'viewNode', 'allow'),
  (1, 'forum', 'viewOthers', 'allow'),
  (1, 'forum', 'viewContent', 'allow'),
  (2, 'general', 'view', 'allow'),
  (2, 'general', 'viewNode', 'allow'),
  (2, 'forum', 'viewOthers', 'allow'),
  (2, 'forum', 'viewContent', 'allow');
