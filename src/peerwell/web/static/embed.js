// The forum names its signed-in user after the #, which never reaches the server. If that is
// someone else, as on a shared computer, the earlier member is signed out unseen.
const page = document.querySelector("[data-member]");
const forumUser = location.hash.slice(1);

if (forumUser && forumUser !== page.dataset.member) {
  page.querySelector('form[action$="/sign-out"]').submit();
} else {
  page.hidden = false;
}
