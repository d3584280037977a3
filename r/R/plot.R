# One picture of a result, chosen by what it has. The caller's graphical arguments go before these.

plot.margent_result <- function(x, over = NULL, ...) {
  draw <- function(how, ...) do.call(how, utils::modifyList(list(...), extra))
  extra <- list(...)
  if (!is.null(over)) {
    plot_mosaic(fitted(x, over), draw)
  } else if (!is.null(x$bounds)) {
    plot_ranges(x$bounds, draw)
  } else if (!is.null(x$balance)) {
    plot_balance(x$balance, draw)
  } else if (!is.null(x$tables)) {
    plot_changes(changes_of(x), draw)
  } else if (!is.null(x$zones)) {
    draw(graphics::barplot, height = table(droplevels(x$zones$status)), ylab = "Zones")
  } else if (!is.null(x$certificate)) {
    plot_certificate(x$certificate, draw)
  } else {
    plot_mosaic(fitted(x, utils::head(names(x$states), 3)), draw)
  }
  invisible(x)
}

MOST_ROWS <- 40

plot_mosaic <- function(table, draw) draw(graphics::mosaicplot, x = table, main = "Fitted table", color = TRUE)

plot_ranges <- function(bounds, draw) {
  if (!nrow(bounds)) refuse("there are no cells to plot")
  bounds <- bounds[utils::head(order(bounds$max - bounds$min), MOST_ROWS), ]
  low <- cells_of(bounds)
  draw(graphics::dotchart, x = low, xlim = range(low, bounds$max, finite = TRUE), xlab = "Range of the cell", pch = "|")
  graphics::segments(low, seq_along(low), bounds$max, lwd = 3)
  graphics::points(bounds$max, seq_along(low), pch = "|")
}

plot_balance <- function(balance, draw) {
  miss <- function(figures) 100 * (figures - balance$target) / pmax(abs(balance$target), abs(balance$before))
  before <- miss(balance$before)
  shown <- rev(utils::head(order(-abs(before), na.last = NA), MOST_ROWS))
  after <- miss(balance$after)[shown]
  draw(
    graphics::dotchart,
    x = before[shown], labels = names(cells_of(balance[shown, ])), xlim = range(0, before[shown], after),
    xlab = "Miss in %, before (open) and after (filled) weighting"
  )
  graphics::abline(v = 0, col = "grey")
  graphics::points(after, seq_along(after), pch = 19)
}

plot_changes <- function(changes, draw) {
  if (is.null(changes) || all(is.na(changes$given))) refuse("there are no given figures to plot the repair against")
  draw(graphics::plot.default, x = changes$given, y = changes$repaired - changes$given, xlab = "Given",
       ylab = "Repaired less given")
  graphics::abline(h = 0, col = "grey")
}

plot_certificate <- function(certificate, draw) {
  points <- lapply(certificate, cells_of)
  tables <- factor(rep(names(points), lengths(points)), names(points))
  points <- unlist(unname(points))
  shown <- sort(utils::head(order(-abs(points)), MOST_ROWS))
  draw(graphics::dotchart, x = points[shown], groups = droplevels(tables[shown]), pch = 19,
       xlab = "Weight in the certificate")
  graphics::abline(v = 0, col = "grey")
}
