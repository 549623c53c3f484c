export interface UsageRequests {}

export interface UsagePushes {}
