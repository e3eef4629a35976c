interface Window {
  Plotly: any;
  plotlyPromise: Promise<any>;
  trainingViewState: any;
  presenter: any;
  navigationRetryTimer: number;
}
