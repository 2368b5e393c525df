"""Signing in to Google, and reading its refusals."""

from connectors.sdk import GoogleServiceAccount, OAuth2, OneOf, Response, Way, dig, refusal, stated

SCOPE = "https://www.googleapis.com/auth/spreadsheets"
# Quotas are counted by the minute, and Google does not say how much of this one is left.
PAUSE_SECONDS = 30
ADVICE_BY_WORDS = {
    "Unable to parse range": "The spreadsheet has no sheet of that name.",
    "does not have permission": "Share the spreadsheet with the connection's account, as an editor.",
    "has not been used in project": "Enable the Google Sheets API in the Google Cloud console.",
    "not supported for this document": "It may be an Excel file. Open it and choose File, Save as Google Sheets.",
}

AUTH = OneOf(
    service_account=Way(
        "Service account",
        GoogleServiceAccount(scope=SCOPE),
        "Under IAM & Admin, Service Accounts, add a JSON key. Share each spreadsheet with the account's email address.",
    ),
    oauth2=Way(
        "Sign in with Google",
        OAuth2(
            authorize_url="https://accounts.google.com/o/oauth2/v2/auth",
            token_url="https://oauth2.googleapis.com/token",
            scope=SCOPE,
            authorize_params={"access_type": "offline", "prompt": "consent"},
        ),
        "Under Credentials, create an OAuth client for a web application. "
        "Publish its consent screen: while that is in testing, a sign-in lasts seven days.",
    ),
)


def check(response: Response) -> None:
    if response.status < 400:
        return
    message = str(dig(stated(response), "error.message") or "")
    if response.status == 429 or (response.status == 403 and "ratelimitexceeded" in response.text.lower()):
        raise refusal(response, message, rate_limited=True, retry_after=response.retry_after or PAUSE_SECONDS)
    advice = next((advice for words, advice in ADVICE_BY_WORDS.items() if words in message), None)
    # A 409 is Google's ABORTED: the request met another, and was undone.
    raise refusal(response, message, advice=advice, temporary=response.status == 409)
