# shellcheck shell=bash
# What the tests of the views share.

# view FORMAT: that report of $TRACE.
view() {
	"$MRTRACE" report --format "$1" "$TRACE"
}

# browse STEP...: takes the steps on the page of $TRACE. What they print is in the array `seen`.
browse() {
	needs chromium chromedriver
	/usr/bin/python3 -c 'import selenium' || skip "python3-selenium is not installed"
	view html >report.html
	"$TESTS/views/browse" report.html "$@" >browsed
	# shellcheck disable=SC2034
	mapfile -t seen <browsed
}

# first_screen A B: the diff as a terminal of 80 by 24 first shows it, on one line in the file screen.
first_screen() {
	COLUMNS=80 "$MRTRACE" diff "$@" >diff.txt
	cat diff.txt
	head -n 23 diff.txt | tr -s ' \n' ' ' >screen
}
