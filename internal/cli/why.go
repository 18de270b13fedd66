package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"bobbin/internal/client"
	"bobbin/internal/config"
	"bobbin/internal/model"
	"bobbin/internal/web/api"
)

func newWhyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "why APP",
		Short: "Say what an application is waiting for",
		Long: `Say what an application is waiting for, what stops it, and what would start it.
For an application that has ended, say how.

APP is the ID of the application, or of one of its attempts or containers.`,
		Example: `  bobbin why application_1767225600000_0042
  bobbin why container_1767225600000_0042_01_000007 --json`,
	}
	loadSite := siteFlag(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, for scripts")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return errors.New("give one application ID, as in: bobbin why application_1767225600000_0042")
		}
		id, err := applicationOf(args[0])
		if err != nil {
			return err
		}
		site, err := loadSite()
		if err != nil {
			return err
		}
		why, err := askWhy(cmd.Context(), site, id)
		if err != nil {
			return err
		}
		if asJSON {
			return printWhyJSON(cmd.OutOrStdout(), why)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), whyText(why))
		return err
	}
	return cmd
}

// applicationOf reads the ID of an application, an attempt or a container.
func applicationOf(text string) (model.AppID, error) {
	if strings.HasPrefix(text, "container_") {
		id, err := model.ParseContainerID(text)
		return id.Attempt.App, err
	}
	attempt, isAttempt := strings.CutPrefix(text, "appattempt_")
	if !isAttempt {
		return model.ParseAppID(text)
	}
	last := strings.LastIndexByte(attempt, '_')
	id, idErr := model.ParseAppID("application_" + attempt[:max(last, 0)])
	if _, err := strconv.ParseUint(attempt[last+1:], 10, 31); err != nil || idErr != nil {
		return model.AppID{}, fmt.Errorf("%.80q is not an attempt ID, which looks like appattempt_1767225600000_0042_000001", text)
	}
	return id, nil
}

func askWhy(ctx context.Context, site *config.Site, id model.AppID) (*api.Why, error) {
	manager, err := site.Manager()
	if err != nil {
		return nil, err
	}
	web := manager.Web
	if err := web.Dialable(); err != nil {
		return nil, err
	}
	why, err := client.New(web.String()).Why(ctx, id)
	switch _, unreachable := errors.AsType[*client.UnreachableError](err); {
	case err == nil:
		return why, nil
	case unreachable:
		return nil, web.Explain(err)
	case errors.Is(err, client.ErrStock):
		return nil, fmt.Errorf("%s is %s, and %w. Only bobbin's records why an ask waits; try `yarn application -status %s`", web.Key, web, err, id)
	case errors.Is(err, client.ErrNotManager):
		return nil, fmt.Errorf("%s is %s, but %s; correct it in yarn-site.xml", web.Key, web, defused(err.Error()))
	}
	return nil, errors.New(defused(err.Error()))
}
