# shellcheck shell=bash disable=SC2154
# The sizes of traces.

formats() {
	local spans=$((1000000 / shrink)) span='sdt_shop:request(path:str)' format

	heading "$spans spans (bytes a span)"
	btscript --span "$span" --buffer-size 64M -w spans.bt causes quick $spans 2>errors || die "$(<errors)"
	expect "recorded spans" "$(btscript -i spans.bt --span "$span" | wc -l)" $spans
	for format in perfetto chrome; do
		btscript -i spans.bt --span "$span" --format $format | wc -c | awk '{ print $1 / n }' n=$spans >$format.size
	done
	within "Perfetto, to --format chrome" perfetto.size chrome.size 0.333
}
