package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"bobbin/internal/hadoop/conf"
	"bobbin/internal/model"
	"bobbin/internal/res"
)

var (
	errAmounts = errors.New(`these are not resources; write "4096 mb, 2 vcores", "memory-mb=4096, vcores=2", "50%" or "50% memory, 25% cpu"`)

	olderAmount = regexp.MustCompile(`^(\d+(?:\.\d*)?)\s*(mb|vcores|%\s*memory|%\s*cpu)\s*,?\s*`)
)

// parseFairAmounts reads every spelling of the Fair Scheduler's resources. A resource that is not named stays unset.
func parseFairAmounts(text string, types res.Types) (model.Amounts, error) {
	text = strings.TrimSpace(text)
	switch {
	case strings.Contains(text, "="):
		return parseNamedAmounts(text, types)
	case strings.HasSuffix(text, "%"):
		all, err := percentage(text)
		var amounts model.Amounts
		for slot := range res.FirstCustom + len(types) {
			amounts[slot] = all
		}
		return amounts, err
	}
	return parseOlderAmounts(strings.ToLower(text))
}

func parseNamedAmounts(text string, types res.Types) (amounts model.Amounts, err error) {
	for _, item := range splitList(text, ",") {
		name, value, paired := strings.Cut(item, "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		slot, known := slotOf(types, name)
		switch {
		case !paired:
			return amounts, errAmounts
		case !known:
			return amounts, fmt.Errorf("%.60q is not a resource; write one of %s, or declare it in resource-types.xml", name, strings.Join(resourceNames(types), ", "))
		case amounts[slot].Unit != model.Unset:
			return amounts, fmt.Errorf("%s is given twice; remove one", name)
		case strings.HasSuffix(value, "%"):
			amounts[slot], err = percentage(value)
		default:
			amounts[slot], err = absolute(value, types, slot)
		}
		if err != nil {
			return amounts, err
		}
	}
	return amounts, nil
}

// parseOlderAmounts needs both memory and CPU, in either order.
func parseOlderAmounts(text string) (amounts model.Amounts, err error) {
	for range 2 {
		parts := olderAmount.FindStringSubmatch(text)
		if parts == nil {
			return amounts, errAmounts
		}
		text = text[len(parts[0]):]
		slot := res.CPU
		if strings.Contains(parts[2], "m") {
			slot = res.Memory
		}
		if strings.HasPrefix(parts[2], "%") {
			amounts[slot], err = percentage(parts[1])
		} else {
			whole, _, _ := strings.Cut(parts[1], ".") // stock drops the decimals
			amounts[slot], err = absolute(whole, nil, slot)
		}
		if err != nil {
			return amounts, err
		}
	}
	if text != "" || amounts[res.Memory].Unit == model.Unset || amounts[res.CPU].Unit == model.Unset {
		return amounts, errAmounts
	}
	return amounts, nil
}

func percentage(text string) (model.Amount, error) {
	number := strings.TrimSpace(strings.TrimSuffix(text, "%"))
	f, err := conf.ParseFloat(number)
	switch {
	case err != nil:
		return model.Amount{}, errAmounts
	case f < 0 || f > 100:
		return model.Amount{}, fmt.Errorf("%v%% is out of range; write 0 to 100%%", f)
	}
	return model.Amount{Unit: model.OfCluster, Value: f / 100}, nil
}

func absolute(text string, types res.Types, slot int) (model.Amount, error) {
	n, err := parseQuantity(text, types, slot)
	if err != nil {
		return model.Amount{}, fmt.Errorf("%.40q is %w", text, err)
	}
	return model.Amount{Unit: model.Absolute, Value: float64(n)}, nil
}
